"""Teams that share one vector reward, on environments with PettingZoo's parallel interface."""
