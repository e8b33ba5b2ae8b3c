"""Finding sentences that have no video but resemble the titles (Zeng et al., section 5)."""
