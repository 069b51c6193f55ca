"""Settings of training and forecasting."""

from searoom.conf.section import Section


class Training(Section):
    pass


class Forecast(Section):
    pass
