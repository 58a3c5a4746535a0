"""The joint likelihood of an expansion history, with each probe compared in the space it was measured in."""
