from types import SimpleNamespace
P = SimpleNamespace(gen=4, genrel=.3, minsp=.15, rel=.01, occ=9., trunc=25., slack=.3, potts=2., w1=.6, dtr=3., moved=.7, dead=1.5, kap=1., fs=1, stride=4, vr=0, rand=1, blur=3, fill=1, occd=9., erode=1, satp=1.5, eps=.01)
