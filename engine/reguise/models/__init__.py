"""The pretrained files, how they are installed, and the runtime that runs them."""
