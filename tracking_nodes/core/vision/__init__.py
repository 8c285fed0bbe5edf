"""Features, KLT, PnP, stereo matching, rectification and colour histograms."""
