"""Settings of unattended running."""

from searoom.conf.section import Section


class Coverage(Section):
    pass
