"""`hdrmerge train`: samples from worker processes, a pool of them on the device, and the loop."""
