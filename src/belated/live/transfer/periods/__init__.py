"""Moving the periods, actions and totals of a learner with a period to and from a spreadsheet."""
