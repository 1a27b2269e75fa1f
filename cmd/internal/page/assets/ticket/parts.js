// The parts of an open ticket that show its call and what came of it.

import { definitions, h, joined } from "../core/dom.js";
import { hrefOf, ticketLink } from "../core/routes.js";
import { isUnsent } from "../core/store.js";
import { brief, stamp } from "../core/time.js";
import { printSection, prose } from "../widgets/sections.js";
import { describeParams, excerpt, quoted } from "../widgets/text.js";

/** @import { Child } from "../core/dom.js" */
/** @import { Process, Ticket } from "../core/types.js" */

// A request is what gets approved, so far more of it is shown before anything is folded away.
const REQUEST_LINES = 300;
const ANSWER_LINES = 20;

/**
 * @param {string} title
 * @param {string | undefined} subtitle
 */
export const heading = (title, subtitle = undefined) => h("h3", {}, title, subtitle && h("span", { class: "muted" }, ` ${subtitle}`));

/**
 * Returns everything that the agent wrote.
 * @param {Ticket} t
 */
export const request = (t) => t.withheld ? [heading("Call"), h("p", { class: "muted" }, "Only the reviewers whom its action names see the request and the answer.")] : [
  heading("Call", `from ${t.caller}${t.request.target && ` to ${t.request.target}`}`),
  t.erased && h("p", { class: "note" }, "Its request and its answer have been erased."),
  t.reason && prose("Agent’s reason", t.reason),
  ...t.call.map((section) => printSection(section, { name: t.ref, lines: REQUEST_LINES })),
];

/**
 * Returns what the call will change, by its preview.
 * @param {Ticket} t
 */
export const change = (t) => t.change.length === 0 ? [] : [
  heading("Change", t.preview && `as of ${stamp(t.preview.taken_at)}`),
  ...t.change.map((section) => printSection(section, { name: `${t.ref}-preview`, lines: section.kind === "diff" ? REQUEST_LINES : ANSWER_LINES, brief: true })),
];

/**
 * Returns the latest answer of the ticket's check.
 * @param {Ticket} t
 * @param {Child} again the button that runs it, if this reviewer may
 */
export const finding = (t, again) => !t.check ? [] : [
  heading("Check", t.check.checked_at && `as of ${stamp(t.check.checked_at)}`),
  ...t.finding.map((section) => printSection(section, { name: `${t.ref}-check`, lines: ANSWER_LINES, brief: true })),
  again && h("p", {}, again),
];

/**
 * Returns what the gateway saw and what the target said.
 * @param {Ticket} t
 */
export function answer(t) {
  if (t.running) {
    return [
      heading("Output so far", "last lines"),
      t.running.truncated && h("p", { class: "note" }, "The command is still running, but its output has reached the limit, and the rest is dropped."),
      ...t.running.sections.map((section) => printSection(section, { name: `${t.ref}-output`, lines: ANSWER_LINES })),
    ];
  }
  if (!t.verdict && !t.detail) return [];
  return [
    heading("Answer", t.verdict ?? "none"),
    t.detail && prose("What the gateway saw", t.detail),
    ...t.answer.map((section) => printSection(section, { name: `${t.ref}-answer`, lines: ANSWER_LINES, brief: true })),
  ];
}

/**
 * Returns what a reviewer should weigh before approving.
 * @param {Ticket} t
 */
export function cautions(t) {
  if (!isUnsent(t)) return [];
  const params = describeParams(t.offer?.params ?? {});
  const caution = (/** @type {string} */ title, /** @type {Child[]} */ ...text) => h("p", { class: "caution" }, h("strong", {}, `${title}. `), text);
  return [
    t.quorum_unreachable && caution("Too few reviewers", t.note),
    t.warning && caution("Warning", t.warning),
    t.read && t.state === "pending" && caution("Taken as a read", "It waits for no other ticket, so approve it only if it changes nothing."),
    t.twin_of && caution("Possible repeat", ticketLink(t.twin_of), " was open with the same call. Approving both sends it twice."),
    t.offer && caution("Approving makes a grant", `For ${brief(t.offer.for)}, this session’s later ${t.action} calls`,
      params && " with ", params && quoted(params), " are approved without a card, whatever their body."),
  ];
}

/**
 * Returns what the gateway knows of a call.
 * @param {Ticket} t
 */
export function facts(t) {
  const { session, poll } = t;
  if (t.withheld) return [heading("Facts"), definitions([["Deciders", joined(t.reviewers ?? [], ", ")]])];
  return [heading("Facts"), definitions([
    ["To", [t.request.destination]],
    ["Timeout", [!t.erased && brief(t.request.timeout)]],
    ["Process", session?.process ? describeProcess(session.process) : [!t.erased && "did not identify itself"]],
    ["Session", [session && h("a", { href: hrefOf({ view: "sessions", session: session.id }) }, quoted(session.name))]],
    ["Caller", [t.while_connected && "must stay connected for it to be sent"]],
    ["Key", [t.key && quoted(t.key)]],
    ["After", joined((t.after ?? []).map((ref) => ticketLink(ref)), ", ")],
    ["Deciders", joined(t.reviewers ?? [], ", ")],
    ["Why", [t.why]],
    ["Polling", poll ? [excerpt(poll.path), poll.status && ": ", poll.status && excerpt(poll.status)] : []],
    ["Trace", [t.trace && h("code", {}, t.trace.traceparent)]],
    ["Trace state", [t.trace?.tracestate && quoted(t.trace.tracestate)]],
    ["Digest", [h("code", { title: t.digest }, t.digest.slice(0, 16))]],
  ])];
}

/**
 * @param {Process} process
 * @returns {Child[]}
 */
export function describeProcess({ pid, executable, host, verified }) {
  return [
    executable && quoted(executable), executable && ", ", `pid ${pid}`, host && " on ", host && quoted(host),
    verified ? " (verified)" : " (as it claims)",
  ];
}
