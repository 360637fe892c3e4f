"""From a calibrated bracket to radiance: alignment, deghosting and the blend."""
