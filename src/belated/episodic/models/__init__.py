"""What a least-squares agent remembers, and how it plans, for each kind of feature map."""
