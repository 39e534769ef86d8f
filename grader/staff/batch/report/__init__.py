"""What staff read of a batch: groups of mistakes, the summary and the page."""
