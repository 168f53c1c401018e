"""Problems from applications, for testing only: protein docking, UAV paths and hyper-parameter tuning."""
