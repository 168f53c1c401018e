"""The learners. Only `actor_critic`, `policy_gradient` and `envelope` import torch."""
