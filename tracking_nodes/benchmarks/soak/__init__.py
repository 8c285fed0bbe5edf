"""`bench soak`: time and memory of visual SLAM over a long drive."""
