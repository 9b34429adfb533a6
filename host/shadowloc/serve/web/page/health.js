// What the network's health means, for the plan and for the words round it.

// By the doctor's name for each: its mark on the plan, and what to do about it.
const FAULTS = {
  silent: { mark: "silent", remedy: "Check its power and antenna." },
  weak: { mark: "faulty", remedy: "Keep its antenna upright and clear of metal." },
  noisy: { mark: "faulty", remedy: "Fix the board and its antenna firmly." },
  patchy: { mark: "faulty", remedy: "It loses most readings; check its supply." },
  low_supply: { mark: "faulty", remedy: "Renew its batteries, or check its power." },
};

const nodesWith = (health, kind) => health?.[`${kind}_nodes`] ?? [];

// "silent", "faulty", "joining", or "" for a node that is well.
export function markOf(health, id) {
  const kind = [...Object.keys(FAULTS), "joining"].find((each) => nodesWith(health, each).includes(id));
  return FAULTS[kind]?.mark ?? kind ?? "";
}

export const faultLines = (health) =>
  Object.entries(FAULTS)
    .filter(([kind]) => nodesWith(health, kind).length)
    .map(([kind, { remedy }]) => `Node ${nodesWith(health, kind).join(", ")}: ${kind.replace("_", " ")}. ${remedy}`);
