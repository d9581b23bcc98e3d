//! Questions asked over replicast runs: expectations, findings, sweeps, tuning and backtests.
