// Calls to the server. The token is kept in localStorage, which unlike a cookie belongs to this port alone.

export const TOKEN = "driftkit.token";

/** Gives the JSON or HTML that the server answers with, or throws its explanation. */
export async function post(path, body) {
  const headers = { "Content-Type": "application/json", Authorization: `Bearer ${localStorage.getItem(TOKEN)}` };
  const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error("The server doesn't answer. Is `driftkit review serve` still running?");
  });
  const isJson = response.headers.get("Content-Type")?.startsWith("application/json");
  const answer = isJson ? await response.json() : await response.text();
  if (!response.ok) throw new Error(answer.error ?? `The server failed (${response.status}). Its terminal says why.`);
  return answer;
}

/** Runs `work` once at a time within `area`, with `button` shown as busy and any error in the area's `.fault`. */
export async function attempt(button, area, work) {
  if (area.querySelector("[aria-busy]")) return;
  const fault = area.querySelector(".fault");
  fault.textContent = "";
  button.setAttribute("aria-busy", "true");
  try {
    await work();
  } catch (error) {
    fault.textContent = error.message;
  } finally {
    button.removeAttribute("aria-busy");
  }
}

export function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

export function announce(message, tone = "good") {
  document.getElementById("notice").replaceChildren(element("p", message, `callout ${tone}`));
}
