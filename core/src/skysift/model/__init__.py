"""What is learned from the labelled stars, and how it scores others."""
