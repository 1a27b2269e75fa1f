// The parts of a card that show the request and what came of it.

import { h, joined, ticketLink } from "./dom.js";
import { describeAct } from "./states.js";
import { describeParams, inset, pairsInset, payload, quoted } from "./text.js";
import { brief } from "./time.js";

/** @import { Child } from "./dom.js" */
/** @import { Process, Ticket } from "./types.js" */

/**
 * Returns everything that the agent wrote.
 * @param {Ticket} t
 */
export function agentText({ request: call, reason }) {
  return [
    call.method ? inset("Agent’s request", `${call.method} ${call.path}`) : inset("Agent’s command", call.command ?? ""),
    pairsInset("Headers", Object.entries(call.headers ?? {})),
    pairsInset("Form, decoded", (call.form ?? []).map(({ name, value }) => [name, value])),
    payload("Body", call.body, call.body_base64),
    payload("Standard input", call.stdin, call.stdin_base64),
    reason && inset("Agent’s reason", reason, "prose"),
  ];
}

/**
 * Returns what the gateway knows of a call.
 * @param {Ticket} t
 */
export function facts(t) {
  const call = t.request;
  const additions = [
    ...Object.entries(call.fixed_headers ?? {}).map(([name, value]) => `${name}: ${value}`),
    call.ticket_field && `the ticket number as “${call.ticket_field}”`,
    call.idempotency_header && `a token in ${call.idempotency_header}`,
  ];
  return definitions([
    ["To", [`${call.destination}, within ${brief(call.timeout)}`]],
    ["Adds", joined(additions, "; ")],
    ["From", t.session?.process ? describeProcess(t.session.process) : ["a process that did not identify itself"]],
    ["Session", t.session ? [quoted(t.session.name)] : []],
    ["Key", t.key ? [quoted(t.key)] : []],
    ["After", joined((t.after ?? []).map((ref) => ticketLink(ref)), ", ")],
    ["Deciders", joined(t.reviewers ?? [], ", ")],
    ["Why", [t.why]],
    ["Digest", [h("code", { title: t.digest }, t.digest.slice(0, 16))]],
  ]);
}

/** @param {[string, Child[]][]} rows those with nothing to say are left out */
export function definitions(rows) {
  const filled = rows.filter(([, value]) => value.some(Boolean));
  return filled.length > 0 && h("dl", { class: "facts" }, filled.flatMap(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));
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

/**
 * Returns what a reviewer should weigh before approving.
 * @param {Ticket} t
 */
export function cautions({ twin_of, offer, action, read, request }) {
  const params = describeParams(offer?.params ?? {});
  return [
    read && request.method !== "GET" && request.method !== "HEAD" && h("p", { class: "caution" }, h("strong", {}, "Taken as a read. "),
      "It waits for no other ticket, so approve it only if it changes nothing."),
    twin_of && h("p", { class: "caution" }, h("strong", {}, "Possible repeat. "),
      ticketLink(twin_of), " was open with the same call. Approving both sends it twice."),
    offer && h("p", { class: "caution" }, h("strong", {}, "Approving makes a grant. "),
      `For ${brief(offer.for)}, this session’s later ${action} calls`, params && " with ", params && quoted(params),
      " are approved without a card, whatever their body."),
  ];
}

/**
 * Returns what the channel saw and what the target said.
 * @param {Ticket} t
 */
export function evidence({ detail, result = {}, attempt = 0, poll }) {
  return [
    definitions([
      ["Attempts", [attempt > 1 && String(attempt)]],
      ["Answer", [result.status !== undefined && `HTTP ${result.status}`, result.exit_code !== undefined && `exit status ${result.exit_code}`,
        result.truncated && ", cut short"]],
      ["Polling", poll ? [quoted(poll.path), poll.status && ": ", poll.status && quoted(poll.status)] : []],
    ]),
    detail && inset("What the gateway saw", detail, "prose"),
    pairsInset("Target’s headers", Object.entries(result.headers ?? {})),
    payload("Target’s answer", result.body, result.body_base64),
    payload("Standard output", result.stdout, result.stdout_base64),
    payload("Standard error", result.stderr, result.stderr_base64),
  ];
}

/**
 * Returns the reviewers' reasons in full. The state's box has room for only their start.
 * @param {Ticket} t
 */
export function reasons({ decision, resolution }) {
  return [decision, resolution].map((act) => act?.reason && h("p", { class: "muted reason" }, describeAct("Reason given", act)));
}
