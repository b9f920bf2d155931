"""Import and export the actions and totals of a learner with a period, as a spreadsheet."""
