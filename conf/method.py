"""The numbers of the method."""

from searoom.conf.section import Section


class Tracks(Section):
    pass


class Pairs(Section):
    pass


class Regions(Section):
    pass


class Encounters(Section):
    pass
