"""Times wdro beside its peers, in one process and on the same problems."""
