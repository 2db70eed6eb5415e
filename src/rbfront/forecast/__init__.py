"""Everything about series: lags, calendars, splits and the forecaster."""
