"""Before a rejection is reported, tries the innocent readings of the data and of the claim."""
