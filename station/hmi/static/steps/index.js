// The test steps, as the screens show them. Each module has:
//   title
//   checks(part)         its checks so far, named for people
//   explain(check, by)   a check that is `by` beyond its limit, in plain words
//   activity(part)       what it is doing now
//   picture(options)     { element, show(part) }
//   facts(record)        [title, value] pairs
// and may have, for a stored cycle:
//   subtitle(record)     what its values are of
//   details(record)      a further section's content

import { position, quantity, risk, sentence } from "../core/format.js";
import { checkTone, decimals, margin, worstFirst } from "../ui/checks.js";
import * as barkhausen from "./barkhausen.js";
import * as erp from "./erp.js";
import * as resonance from "./resonance.js";

export const STEPS = { erp, barkhausen, resonance };

const PLACES = { patch: "A local patch", departure: "Most unlike good parts", loudest: "Loudest" };

/** The worst check of a part that has its record, with its `step`. */
export function worstCheck(part) {
  return worstFirst(allChecks(part))[0];
}

/** Why a part got its verdict, in plain words. */
export function plainReason(part) {
  const { verdict, reason } = part.record;
  if (verdict === "inconclusive") return closeCall(part) ?? sentence(reason);
  const beyond = worstFirst(allChecks(part)).filter((check) => margin(check)?.room < 0);
  if (verdict !== "fail" || !beyond.length) return sentence(reason);
  const mapped = erp.checks(part)[part.record.erp?.place?.band]?.name; // the words and the map tell of the same band
  const worst = beyond.find((check) => check.name === mapped) ?? beyond[0];
  const { room, side } = margin(worst);
  const by = { side, text: `${quantity(-room, worst.unit, decimals(worst))} ${side} the limit` };
  const others = beyond.length > 1 ? ` (and ${beyond.length - 1} more)` : "";
  return `${STEPS[worst.step].explain(worst, by)}${others}.`;
}

/** Only if nothing else stood in the way of a pass. */
function closeCall(part) {
  const [worst, ...others] = worstFirst(allChecks(part)).filter((check) => checkTone(check) !== "plain");
  if (!worst || !margin(worst) || part.steps.some((step) => part.record[step].doubts?.length)) return null;
  const more = others.length ? ` (and ${others.length} more)` : "";
  return `Too close to call: ${worst.name} is ${margin(worst).side} its limit with a chance of ${risk(worst.risk)}${more}.`;
}

/** Where on the part to look, if the record says. */
export function plainPlace({ erp: found }) {
  if (!found?.place) return null;
  const { kind, position_m } = found.place;
  return `${PLACES[kind]} at the ring on the map: ${position(position_m[2] ? position_m : position_m.slice(0, 2))}.`;
}

function allChecks(part) {
  return part.steps.flatMap((step) => STEPS[step].checks(part).map((check) => ({ ...check, step })));
}
