"""How input files are read."""

from searoom.conf.section import Section


class Reading(Section):
    pass
