// The floor plan: zones, nodes, poor links, and people with their trails.

import { byId, svg } from "./dom.js";
import { drawFloor, drawHeat } from "./floor.js";
import { markOf } from "./health.js";
import { bounds, View } from "./view.js";

export const COLOURS = 6;
const TRAIL_S = 8;
const TRAIL_POINTS = 400;
const TRAIL_SHADES = 10;

const plan = byId("plan");
const trails = new Map();
let drawnLayout;
export let view;

export function drawPlan(layout, snapshot) {
  if (layout !== drawnLayout) {
    const { width, height } = bounds(layout);
    plan.style.setProperty("--depth-per-width", height / width);
  }
  if (layout !== drawnLayout || view.widthPx !== plan.clientWidth || view.heightPx !== plan.clientHeight) {
    [drawnLayout, view] = [layout, new View(layout, plan.clientWidth, plan.clientHeight)];
    const ignored = layout.ignored.map((area) => zoneMark(area, "ignored"));
    byId("room-marks").replaceChildren(...layout.rooms.map(roomMark), ...ignored);
    byId("zone-marks").replaceChildren(...layout.zones.map((zone) => zoneMark(zone, "zone")));
    byId("fixed-marks").replaceChildren(...layout.nodes.map(nodeMark), scaleMark(view));
    drawFloor(view, layout);
  }
  drawHeat(view, snapshot.heat);
  const occupied = snapshot.zones.filter((zone) => zone.count).map((zone) => zone.name);
  for (const [areas, marks] of [[layout.rooms, "room-marks"], [layout.zones, "zone-marks"]]) {
    areas.forEach(({ name }, index) => byId(marks).children[index].classList.toggle("occupied", occupied.includes(name)));
  }
  drawHealth(layout.nodes, snapshot.health);
  extendTrails(snapshot);
  byId("people-marks").replaceChildren(...snapshot.people.map(personMark));
}

// The name goes under the top edge, where a person in the middle does not hide it.
function zoneMark({ name, polygon_m }, kind) {
  const [xs, ys] = [0, 1].map((axis) => polygon_m.map((corner) => view.px(corner)[axis]));
  const [left, right, top, bottom] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
  const flatTop = ys.filter((y) => y < top + 8).length > 1;
  const row = xs.filter((_, index) => !flatTop || ys[index] < top + 8);
  const x = (Math.min(...row) + Math.max(...row)) / 2;
  const y = flatTop ? Math.min(top + 17, (top + bottom) / 2) : (top + bottom) / 2;
  return areaMark(kind, name, polygon_m, [x, y]);
}

const roomMark = ({ name, polygon_m, name_m }) => areaMark("room", name, polygon_m, view.px(name_m));

function areaMark(kind, name, polygon_m, [x, y]) {
  const xs = polygon_m.map((corner) => view.px(corner)[0]);
  const [letters, most] = [[...name], Math.max(6, Math.floor((Math.max(...xs) - Math.min(...xs)) / 7))];
  const label = letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : name;
  return svg("g", { class: kind }, svg("polygon", { points: view.points(polygon_m) }), svg("text", { x, y }, label));
}

// The style shows one of the shapes. Only people are filled discs.
const nodeMark = ({ id, x_m, y_m }) =>
  svg(
    "g",
    { class: "node", transform: view.at([x_m, y_m]) },
    svg("circle", { r: 10 }),
    svg("path", { class: "cross", d: "M-7,-7L7,7M7,-7L-7,7" }),
    svg("path", { class: "triangle", d: "M0,-16L14,8H-14Z" }),
    svg("text", {}, id),
  );

export function scaleMark(view, length = view.gridM, unit = "m") {
  const lengthPx = view.gridM * view.pxPerM;
  return svg(
    "g",
    { class: "scale", transform: `translate(14,${view.heightPx - 14})` },
    svg("path", { d: `M0,-3v4h${lengthPx}v-4` }),
    svg("text", { x: lengthPx + 26 }, `${length} ${unit}`),
  );
}

function drawHealth(nodes, health) {
  const marks = nodes.map(({ id }) => markOf(health, id));
  marks.forEach((mark, index) => {
    const { classList } = byId("fixed-marks").children[index];
    for (const name of ["silent", "faulty", "joining"]) classList.toggle(name, mark === name);
  });
  for (const key of byId("legend").children) key.hidden = !["person", ...marks].includes(key.dataset.mark);
  const places = new Map(nodes.map((node) => [node.id, [node.x_m, node.y_m]]));
  const lines = (health?.poor_links ?? []).map((ends) => `M${view.points(ends.map((id) => places.get(id)))}`);
  if (byId("poor-links").getAttribute("d") !== lines.join("")) byId("poor-links").setAttribute("d", lines.join(""));
}

function extendTrails({ people, time_s }) {
  const before = new Map(trails);
  trails.clear();
  for (const { person, x_m, y_m } of people) {
    const recent = (before.get(person) ?? []).filter((step) => step.time_s < time_s && step.time_s > time_s - TRAIL_S);
    trails.set(person, [...recent.slice(-TRAIL_POINTS), { time_s, xy_m: [x_m, y_m] }]);
  }
}

function personMark({ person, x_m, y_m, radius_m, moving }) {
  const trail = trails.get(person).map((step) => step.xy_m);
  const shades = Array.from({ length: TRAIL_SHADES }, (_, shade) => {
    const [from, to] = [shade, shade + 1].map((edge) => Math.floor((edge * trail.length) / TRAIL_SHADES));
    const points = view.points(trail.slice(from, to + 1));
    return svg("polyline", { class: "trail", points, "stroke-opacity": (0.8 * (shade + 1)) / TRAIL_SHADES });
  });
  const transform = view.at([x_m, y_m]);
  const ring = svg("circle", { class: moving ? "ring moving" : "ring", r: (radius_m ?? 0) * view.pxPerM, transform });
  const dot = svg("g", { class: "person", transform }, svg("circle", { r: 12 }), svg("text", {}, person));
  return svg("g", { class: `colour-${person % COLOURS}` }, ...shades, ring, dot);
}
