"""What is measured. Each kind of data set is data, noise and one forward model, used by fits and mocks alike."""
