"""Azure Personalizer's rank, reward and activate calls, translated into a learner's."""
