// The one thing that the operator must know now: { word, tone, shape, serial, detail, hint, action }.
// The first rule that applies wins, so a verdict shows only while nothing else does.

import { sentence } from "../core/format.js";
import { may } from "../core/session.js";
import { plainPlace, plainReason, STEPS } from "../steps/index.js";
import { DUE, look, PURPOSES } from "../ui/verdict.js";

const REMEDIES = { 14: "release", 16: "masters" }; // of a refusal, by its reason code
const REQUESTS = {
  1: { word: "Place probe", detail: "Put the probe on the part, then press Done." },
  2: { word: "Remove probe", detail: "Take the probe off the part, then press Done." },
};
const MODES = {
  connecting: { word: "Starting", tone: "plain", shape: "wait", detail: "Connecting to the instruments." },
  stopping: { word: "Stopping", tone: "stopped", shape: "stop", detail: "The station is shutting down." },
  teaching: {
    word: "Teaching",
    tone: "reference",
    shape: "reference",
    detail: "A technician is measuring reference parts.",
  },
  aligning: { word: "Aligning", tone: "reference", shape: "reference", detail: "A technician is aligning the laser." },
};
const AFTER = {
  inconclusive: "Not OK: set the part aside, or test it again.",
  aborted: "The part has no verdict: test it again.",
  error: "The part has no verdict: check that it sits in the fixture, then test it again.",
};
const NEXT = {
  screen: "Scan a serial, or type it and press Start.",
  lines: "Scan the serial. The line then starts the test.",
  plc: "The PLC starts the next test.",
};
const STATES = { "making safe": "Switching the outputs off.", storing: "Storing the record." };

/** Who starts a test: this "screen", digital "lines", which need a scanned serial, or a "plc" that sends its own. */
export const starter = (status) => ({ rest: "screen", lines: "lines" })[status?.start_owner ?? "rest"] ?? "plc";

export function headline({ link, status, result, notice, part }) {
  if (link === "lost") return lost(status?.running);
  if (link !== "up") return { word: "Connecting", tone: "plain", shape: "wait" };
  const { mode, fault, request, running } = status;
  if (mode === "fault")
    return { word: "Fault", tone: "fault", shape: "fault", detail: fault.remedy, hint: sentence(fault.message) };
  if (request)
    return { ...REQUESTS[request], tone: "warn", shape: "act", serial: running?.serial, action: "acknowledge" };
  if (mode === "testing") return testing(running, part);
  if (mode !== "ready") return { ...MODES[mode], serial: running?.serial };
  if (notice?.kind === "restarted") return restarted(notice, status);
  if (notice || (result && !result.record)) return refused(notice ?? result);
  return result ? verdict(result, part) : ready(status);
}

function lost(running) {
  return {
    word: "No connection",
    tone: "fault",
    shape: "lost",
    detail: "This screen cannot reach the station, and keeps trying. Take no verdict from it.",
    hint: running
      ? `${running.serial} was being tested.`
      : "If this lasts, check the station's power and network cable.",
  };
}

function testing(running, part) {
  const detail = STATES[running?.state] ?? (running?.step ? STEPS[running.step].activity(part) : "Preparing.");
  const reference = running && running.purpose !== "production";
  const hint = reference ? `${PURPOSES[running.purpose]}, not a product.` : null;
  return {
    word: "Testing",
    tone: reference ? "reference" : "active",
    shape: "busy",
    serial: running?.serial,
    detail,
    hint,
  };
}

function restarted({ serial }, status) {
  if (!serial) return { ...ready(status), hint: "The station has restarted." };
  const detail = "The station restarted during this test.";
  return {
    word: "Interrupted",
    tone: "warn",
    shape: "stop",
    serial,
    detail,
    hint: "Look the part up in the history, or test it again.",
  };
}

function refused({ serial, message, reason }) {
  const action = REMEDIES[reason];
  return {
    word: "Refused",
    tone: "warn",
    shape: "stop",
    serial,
    detail: sentence(message),
    hint: "The part was not tested.",
    action,
  };
}

function ready(status) {
  const { scanned } = status;
  const base = { word: "Ready", tone: "plain", shape: "ready" };
  if (scanned)
    return {
      ...base,
      shape: "wait",
      serial: scanned.serial,
      detail: "Scanned. Waiting for the line to start the test.",
    };
  const who = starter(status);
  return { ...base, detail: who === "plc" || may("operator") ? NEXT[who] : "Sign in to test parts." };
}

function verdict({ record }, part) {
  const shown = { ...look(record), serial: record.serial };
  if (shown.shape === "reference") return { ...shown, detail: referenceWords(record), hint: plainReason(part) };
  const hint = AFTER[record.verdict] ?? plainPlace(record) ?? record.notes.map(sentence).join(" ");
  return { ...shown, detail: plainReason(part), hint };
}

function referenceWords({ purpose, verdict }) {
  if (!DUE[purpose]) return "Measured. This is not a product.";
  if (verdict === DUE[purpose]) return "Judged as it should be. This is not a product: put it back.";
  return `The ${PURPOSES[purpose].toLowerCase()} did not ${DUE[purpose]}. Call the technician.`;
}
