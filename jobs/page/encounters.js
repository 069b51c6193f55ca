// The list of encounters with its filters, the one that is open, and the incident if the report has one.

const PAGE_ROWS = 40;
/** A replay opens this long before the closest approach, while the ships can still be told apart. */
const LEAD_S = 30;
const GIVING_WAY = {
  crossing: "It had the other ship on its starboard side (rule 15).",
  overtaking: "It was the overtaking ship (rule 13).",
  stationary: "It was under way and the other was stopped.",
};

const recordAt = (columns, n) => Object.fromEntries(Object.entries(columns).map(([name, values]) => [name, values[n]]));
const pairName = (e) => `${shipName(e.name_a, e.mmsi_a)} and ${shipName(e.name_b, e.mmsi_b)}`;
const filter = { kind: "ranked", ship: "", region: null, rows: PAGE_ROWS };
let [opened, closeReplay] = [null, null];

function givingWay(e) {
  const caveat = " This is geometry, not a legal finding.";
  if (e.give_way_mmsi != null && e.mmsi_a !== e.mmsi_b) {
    const side = e.give_way_mmsi === e.mmsi_a ? "a" : "b";
    return fact(`${shipName(e[`name_${side}`], e.give_way_mmsi)} should give way`, GIVING_WAY[e.kind], caveat);
  }
  if (e.kind === "head-on")
    return fact("Both should give way", "Ships that meet head-on each turn to starboard (rule 14).", caveat);
  if (UNRANKED.includes(e.kind))
    return fact(
      "Close on purpose",
      `The tracks look like ${e.kind === "working" ? "ships working together" : "berthing"}, so neither is named to give way.`,
    );
  return fact("Neither is named to give way", "Their courses and bearings single out neither ship.", caveat);
}

function shipFact(e, side, replay, time) {
  const mmsi = e[`mmsi_${side}`];
  const n = replay?.ships[side === "a" ? "findIndex" : "findLastIndex"]((ship) => ship.mmsi === mmsi);
  const ship = replay?.ships[n] ?? {
    type: e[`type_${side}`],
    length: e[`length_${side}_m`],
    length_assumed: e[`length_${side}_assumed`],
  };
  const [name, speed] = [shipName(e[`name_${side}`], mmsi), e[`sog_${side}_kn`]];
  const parts = [
    e[`name_${side}`] && `MMSI ${mmsi}`,
    shipType(ship.type),
    `${whole(ship.length)} m long${ship.length_assumed ? " (assumed)" : ""}`,
    speed != null && `${speed.toFixed(1)} kn`,
  ];
  const heard = replay && ` ${capital(reception(replay, ship, time))}.`;
  return fact(replay ? key("solid", COLOURS[n], name) : name, `${capital(parts.filter(Boolean).join(", "))}.`, heard);
}

function closeness(e) {
  if (e.min_distance_m == null)
    return fact("Never heard at the same time", "So the distance between them is not known.");
  const doubtful = e.position_error_m >= e.min_distance_m;
  return fact(
    `Closest: ${distance(e.min_distance_m)}, give or take ${distance(e.position_error_m)}`,
    "Between the hulls' centres, or the antennas where their place on board is not known. ",
    doubtful && "The error is larger than the distance, so the reports cannot tell how near they came.",
  );
}

function seriousness(e) {
  if (e.severity == null) return fact("No encounter was raised", `Their risk peaked at ${figure(e.peak_risk)}.`);
  const depth =
    e.depth > 0
      ? `${percent(e.depth)} of the way into a domain (${e.sure_depth > 0 ? `${percent(e.sure_depth)} for sure` : "within the error"})`
      : "No domain was entered";
  return fact(
    `Severity ${e.severity.toFixed(2)}`,
    `${depth}, at a relative speed of ${figure(+e.closing_kn?.toFixed(1))} kn; peak risk ${e.peak_risk.toFixed(2)} (the replay samples it more often). `,
    e.manoeuvre >= 0.5 && "One turned or slowed sharply. ",
    e.evidence < 1 && !e.possible_contact && "Marked down for a thin track, or as near routine work. ",
    e.crowding < 1 && "Marked down as small craft in a fleet.",
  );
}

/** Show two ships' meeting in an element on the page. Returns the function that releases its replay, if any. */
function showMeeting(holder, e, replay, pair, time) {
  const about = [
    e.kind && capital(e.kind),
    `${longDate(e.closest)}, ${iso(e.closest).slice(11, 19)} UTC`,
    e.lat != null && position(e.lat, e.lon, 3),
  ];
  const contact =
    e.possible_contact &&
    el("p.alarm", "Possible contact: very close, then sudden slowing or turning, then silence or drifting.");
  holder.append(el("div.padded", el("h3", pairName(e)), el("small", about.filter(Boolean).join(" · ")), contact));
  const release = replay && startReplay(holder, replay, pair, time ?? e.closest, time ? 0 : LEAD_S);
  const ships = [..."ab"].map((side) => shipFact(e, side, replay, e.closest));
  holder.append(el("dl.facts", closeness(e), givingWay(e), seriousness(e), ships));
  return release;
}

async function openEncounter(n) {
  opened = n;
  const [e, holder] = [recordAt(encounters.rows, n), byId("encounter")];
  const replay = hasBlock(`replay-${n}`) ? await unpack(`replay-${n}`) : null;
  if (opened !== n) return;
  closeReplay?.();
  closeReplay = showMeeting(fill(holder), e, replay, replay?.pairs[0]);
  holder.dataset.encounter = n;
  for (const line of byId("encounter-list").querySelectorAll(".row")) line.ariaCurrent = line.dataset.n === `${n}`;
  if (replay) return;
  const command = `searoom report incident.html --mmsi ${e.mmsi_a},${e.mmsi_b} --at ${iso(e.closest).slice(0, 19)}`;
  holder.append(
    el(
      "div.padded",
      el(
        "small",
        "This file holds replays of the most severe encounters only. This command writes one of this encounter:",
      ),
      el("pre", command),
    ),
  );
}

function matching() {
  const { kind, regions: places, possible_contact: contact, ...columns } = encounters.rows;
  const words = filter.ship.trim().toLowerCase();
  const isShip = (n) =>
    [..."ab"].some((side) =>
      `${columns[`name_${side}`][n] ?? ""} mmsi ${columns[`mmsi_${side}`][n]}`.toLowerCase().includes(words),
    );
  const isKind =
    { ranked: (n) => !UNRANKED.includes(kind[n]), contact: (n) => contact[n] }[filter.kind] ??
    ((n) => kind[n] === filter.kind);
  return upTo(kind.length).filter(
    (n) => isKind(n) && (filter.region == null || places[n].includes(filter.region)) && (!words || isShip(n)),
  );
}

function listEncounters() {
  const found = matching();
  const lines = found.slice(0, filter.rows).map((n) => {
    const e = recordAt(encounters.rows, n);
    const detail = [
      e.possible_contact ? el("span.alarm", "Possible contact") : capital(e.kind),
      ` · ${moment(e.closest)} · ${distance(e.min_distance_m)}`,
      !hasBlock(`replay-${n}`) && " · no replay",
    ];
    const open = () => openEncounter(n).then(() => byId("encounter").scrollIntoView({ block: "nearest" }));
    const line = row(
      open,
      `${e.name_a || e.mmsi_a} and ${e.name_b || e.mmsi_b}`,
      e.severity.toFixed(2),
      detail,
      meter(e.severity),
    );
    line.dataset.n = n;
    return Object.assign(line, { ariaCurrent: n === opened, title: pairName(e) });
  });
  const more = () => listEncounters((filter.rows += 5 * PAGE_ROWS));
  const count = found.length ? `${whole(found.length)} listed, by severity` : "None in this file match.";
  fill(
    byId("encounter-list"),
    el("p.note", { style: "margin-bottom: 8px" }, count),
    lines,
    found.length > lines.length && el("button.button", { onclick: more }, "Show more"),
  );
  return found;
}

function drawFilters() {
  const refilter = (changes) => {
    Object.assign(filter, changes, { rows: PAGE_ROWS });
    byId("encounter-list").scrollTop = 0;
    listEncounters();
  };
  const kinds = [
    ["ranked", "All but routine"],
    ...(summary.contacts ? [["contact", `Possible contact (${whole(summary.contacts)})`]] : []),
    ...Object.entries(summary.kinds).map(([kind, count]) => [kind, `${capital(kind)} (${whole(count)})`]),
  ];
  fill(
    byId("filters"),
    menu("Kind", kinds, (kind) => refilter({ kind }), filter.kind),
    el("input", {
      type: "search",
      placeholder: "Ship or MMSI",
      ariaLabel: "Ship's name or MMSI",
      value: filter.ship,
      oninput: (event) => refilter({ ship: event.target.value }),
    }),
    filter.region != null &&
      el(
        "button.button",
        { onclick: () => filterEncounters({ ...filter, region: null }) },
        `In ${regionName(filter.region)}  ×`,
      ),
  );
}

/** Go to the list with these filters, and open its first encounter. */
async function filterEncounters(wanted, travel = true) {
  Object.assign(filter, { kind: "ranked", ship: "", region: null }, wanted, { rows: PAGE_ROWS });
  drawFilters();
  const found = listEncounters();
  if (found.length) await openEncounter(found[0]);
  if (travel) byId("encounters").scrollIntoView();
}

async function startEncounters() {
  const listed = encounters.rows.kind.length;
  const whose = encounters.only.length ? ` of MMSI ${encounters.only.join(", ")}` : "";
  if (!listed) {
    const caveat = summary.gaps.length ? " Where coverage is missing, there may have been some." : "";
    return byId("encounter-split").replaceWith(
      el("div.card.empty", `There were no encounters${whose} in this period.${caveat}`),
    );
  }
  const replays = upTo(listed).filter((n) => hasBlock(`replay-${n}`)).length;
  fill(
    byId("encounter-note"),
    listed < encounters.listable
      ? `This file lists ${whole(listed)} of the ${whole(encounters.listable)} encounters${whose}, routine ones included: the most severe overall, of each kind and in each region. The filters search only those. `
      : `This file lists every encounter${whose}. `,
    replays < listed && `The worst ${whole(replays)}, chosen overall, by kind and by region, have a replay.`,
  );
  fill(
    byId("encounter"),
    el("p.empty", "Every encounter was routine work or berthing. Choose one of those kinds to see them."),
  );
  await filterEncounters({}, false);
}

function startIncident() {
  if (!encounters.incident) return;
  const { at, replay, meetings } = encounters.incident;
  const [holder, records] = [el("div"), meetings.map((columns) => recordAt(columns, 0))];
  let release = null;
  function choose(n) {
    release?.();
    release = showMeeting(fill(holder), records[n], replay, replay.pairs[n], at);
  }
  const pairs =
    records.length > 1 &&
    menu(
      "Pair of ships",
      records.map((e, n) => [n, pairName(e)]),
      choose,
    );
  fill(
    byId("incident"),
    el("div.card", el("div.toolbar", el("h2", `Incident at ${clock(at)} UTC`), pairs), holder),
  ).hidden = false;
  if (records.length) return choose(0);
  holder.append(el("h3.padded", shipName(replay.ships[0].name, replay.ships[0].mmsi)));
  startReplay(holder, replay, null, at);
}
