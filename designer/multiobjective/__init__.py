"""MOEA/D under the control of four agents (MA-DAC; Xue et al., 2022)."""
