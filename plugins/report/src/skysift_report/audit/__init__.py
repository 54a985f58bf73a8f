"""What could make a score better than the sky will allow."""
