"""The sufficient statistics of the regression at each step, in a form for each kind of features."""
