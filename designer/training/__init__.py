"""Training the agents. Rollouts need only the base install; the learners need the `train` extra."""
