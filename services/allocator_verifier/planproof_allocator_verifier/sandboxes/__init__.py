"""Places to run a submission, behind one interface."""
