"""Several objectives, all minimised: weights, scalarisers, fronts, indicators and MOEA/D."""
