"""Training: the loop, its loss and optimisers, and what lets it stop and go on."""
