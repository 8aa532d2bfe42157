"""Find out why tool-using agents fail."""
