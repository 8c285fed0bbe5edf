"""Object detection: by a pretrained network, or by FDA-SSD, whose heads depth chooses."""
