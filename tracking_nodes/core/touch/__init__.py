"""Touches on a screen, from hands in a scanner's plane."""
