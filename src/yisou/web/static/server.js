// Requests to the server, and telling the user how they went.

const POLL_MS = 400;
const OFFLINE = "连不上服务器，请稍后重试。";
export const csrfHeader = { "X-CSRF-Token": document.body.dataset.csrf };

/** A failure whose message is for the user. */
export class Refused extends Error {}

export async function inChinese(message) {
  const response = await reach("/message", { method: "POST", headers: csrfHeader, body: new URLSearchParams({ message }) });
  if (response.status === 429) return "请求过于频繁，请稍后再试。";
  return response.ok && !response.redirected ? response.text() : "登录已失效，请刷新页面。";
}

export async function refusal(error) {
  return new Refused(error ? await inChinese(error.message) : OFFLINE);
}

export async function reach(address, options) {
  try {
    return await fetch(address, options);
  } catch {
    throw new Refused(OFFLINE);
  }
}

export async function request(method, address, body, options = {}) {
  const headers = { ...csrfHeader, "Content-Type": "application/json" };
  const response = await reach(address, { method, headers, body: body && JSON.stringify(body), ...options });
  if (!response.ok) throw await refusal((await response.json().catch(() => ({}))).error);
  return response;
}

/** The API's answer. If that is a job, its result, once `watch` has seen each of its states. */
export async function call(method, address, body, watch = () => {}) {
  const response = await request(method, address, body);
  let answer = response.status === 204 ? null : await response.json();
  if (response.status !== 202) return answer;
  while (answer.state === "waiting" || answer.state === "running") {
    watch(answer);
    await new Promise((resume) => setTimeout(resume, POLL_MS));
    answer = await call("GET", `/api/jobs/${answer.id}`);
  }
  if (answer.error) throw await refusal(answer.error);
  return answer.result;
}

let fading;

export function say(message, kind = "good") {
  const status = document.getElementById("status");
  status.className = `notice ${kind}`;
  status.textContent = message;
  clearTimeout(fading);
  fading = setTimeout(() => status.replaceChildren(), kind === "bad" ? 12000 : 3000);
}

export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const target = event.target.closest?.(selector);
    if (target) handle(target, event);
  });
}

export function press(button, pressed = true) {
  for (const each of button.parentElement.children) each.setAttribute("aria-pressed", pressed && each === button);
}

addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof Refused)) return;
  event.preventDefault();
  say(event.reason.message, "bad");
});
