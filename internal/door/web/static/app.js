// The console's behaviour, declared in the markup:
//
//   <form method=post>   is sent without leaving the page. The answer sends the browser on, or goes into data-into
//                        (before what is there, with data-prepend). An error shows in the form. data-confirm asks first,
//                        data-clear drops the answer once a field changes, and data-download leaves all to the browser.
//   <form data-live=URL> refills data-into from URL as its fields change, and keeps them in the address.
//   data-load=URL        is filled by a POST of data-body: at once, after the element that data-after names, or when opened.
//   data-poll=URL        is refilled every data-every seconds. Such requests keep no session alive.
//
// Markup comes only from this server's templates, which escape all other text.
"use strict";

const auscult = (() => {
  const trusted = window.trustedTypes?.createPolicy("fragment", { createHTML: (markup) => markup });
  const $ = (selector, root = document) => root.querySelector(selector);
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const csrf = () => $("meta[name=csrf]").content;
  document.documentElement.dataset.theme = localStorage.theme ?? "";

  // request gives a good response or throws its message. With a form, it is a POST.
  async function request(url, form, { background = false, signal } = {}) {
    form?.set("csrf", csrf());
    const response = await fetch(url, {
      method: form ? "POST" : "GET", body: form, signal, headers: { "Auscult-Fetch": background ? "background" : "yes" },
    }).catch((error) => {
      throw signal?.aborted ? error : new Error("the server does not answer; check the connection and try again");
    });
    const to = response.headers.get("Auscult-Go-To");
    if (to) return leave(to, decodeURIComponent(response.headers.get("Auscult-Notice") ?? ""));
    if (response.status === 401) return leave("/signin?next=" + encodeURIComponent(location.pathname + location.search), "Your session has ended.");
    if (!response.ok) throw new Error((await response.text()).trim().slice(0, 2000) || response.statusText);
    return response;
  }

  function leave(to, notice) {
    sessionStorage.notice = notice;
    location.pathname + location.search === to ? location.reload() : location.assign(to);
    return new Promise(() => {});
  }

  // parse makes nodes of the server's markup. Call start on their parent once they are in the page.
  function parse(markup) {
    const holder = document.createElement("template");
    holder.innerHTML = trusted ? trusted.createHTML(markup) : markup;
    return holder.content;
  }

  // fill replaces an element's content, and keeps the keyboard where it was.
  function fill(element, markup) {
    const focused = element.contains(document.activeElement) && document.activeElement.id;
    element.replaceChildren(parse(markup));
    (focused ? document.getElementById(focused) : $("[autofocus]", element))?.focus({ preventScroll: Boolean(focused) });
    start(element);
  }

  function complain(element, error) {
    element = $("[data-alerts]", element) ?? element;
    $(":scope > .alert", element)?.remove();
    if (!error) return;
    const alert = Object.assign(document.createElement("p"), { className: "alert", role: "alert", textContent: error.message });
    element.append(alert);
    if (element.closest("form")) alert.scrollIntoView({ block: "nearest" });
    return alert;
  }

  async function busy(element, work) {
    if (element.ariaBusy === "true") return;
    element.ariaBusy = "true";
    complain(element);
    try {
      await work();
    } catch (error) {
      complain(element, error);
    } finally {
      element.ariaBusy = null;
    }
  }

  const loads = new WeakMap();

  function load(element) {
    if (loads.has(element)) return;
    const form = new URLSearchParams(element.dataset.body);
    if (element.dataset.hash) form.set(element.dataset.hash, location.hash.slice(1));
    const before = element.dataset.after && $(element.dataset.after);
    if (before) load(before);
    loads.set(element, busy(element, async () => {
      // A host that is slow with the first answer delays the others by three seconds at most.
      if (before) await Promise.race([loads.get(before), new Promise((done) => setTimeout(done, 3000))]);
      const markup = await request(element.dataset.load, form).then((response) => response.text(), (error) => {
        loads.delete(element);
        throw error;
      });
      if (element.tagName !== "DETAILS") return fill(element, markup);
      element.append(parse(markup));
      start(element.lastElementChild);
    }));
  }

  function start(root) {
    all("[data-load]:not(details)", root).forEach(load);
  }

  const fieldsOf = (form, submitter) => new URLSearchParams(new FormData(form, submitter));

  function send(form, submitter) {
    const into = form.dataset.into && $(form.dataset.into);
    return busy(form, async () => {
      const response = await request(submitter?.getAttribute("formaction") ?? form.getAttribute("action"), fieldsOf(form, submitter));
      const markup = await response.text();
      if (!into) return;
      if (!("prepend" in form.dataset)) fill(into, markup);
      else into.prepend(parse(markup));
      (into.firstElementChild ?? into).scrollIntoView({ block: "nearest" });
    });
  }

  const refreshes = new WeakMap();

  // refresh drops an earlier request for the same element, whose answer would be out of date.
  async function refresh(element, url, background) {
    const now = new AbortController();
    refreshes.get(element)?.abort();
    refreshes.set(element, now);
    if (!background) element.ariaBusy = "true";
    try {
      const markup = await (await request(url, null, { background, signal: now.signal })).text();
      if (!background || !element.matches(":active")) fill(element, markup); // or a click would be lost
    } catch (error) {
      if (!now.signal.aborted && element.id !== "pending") element.prepend(complain(element, error));
    }
    if (!now.signal.aborted) {
      element.ariaBusy = null;
      refreshes.delete(element);
    }
  }

  let typing;

  function filter(form) {
    clearTimeout(typing);
    const query = new URLSearchParams([...fieldsOf(form)].filter(([, value]) => value)).toString();
    history.replaceState(null, "", location.pathname + (query && "?" + query));
    return refresh($(form.dataset.into), form.dataset.live + location.search, false);
  }

  function ago(time) {
    const seconds = Math.max(0, (Date.now() + skew - Date.parse(time.dateTime)) / 1000);
    const [size, unit] = seconds < 60 ? [1, "s"] : seconds < 3600 ? [60, "min"] : seconds < 172800 ? [3600, "h"] : [86400, "days"];
    const text = `${Math.floor(seconds / size)} ${unit} ago`;
    if (time.textContent !== text) time.textContent = text;
  }

  const polled = new WeakMap();
  let skew = 0;

  function tick() {
    if (document.hidden) return;
    all("time[data-ago]").forEach(ago);
    for (const element of all("[data-poll]")) {
      const every = Number(($("[data-every]", element) ?? element).dataset.every) * 1000;
      if (!polled.has(element)) polled.set(element, element.children.length ? Date.now() : 0);
      if (Date.now() - polled.get(element) < every - 100 || refreshes.has(element) || element.contains(getSelection().anchorNode) && !getSelection().isCollapsed) continue;
      polled.set(element, Date.now());
      refresh(element, element.dataset.poll + location.search, true);
    }
    // A form that the server marks as due sends itself.
    for (const form of all("form[data-due]")) {
      delete form.dataset.due;
      request(form.getAttribute("action"), fieldsOf(form), { background: true }).then(poll, (error) => complain(form, error));
    }
  }

  function poll() {
    all("[data-poll]").forEach((element) => polled.set(element, 0));
    tick();
  }

  document.addEventListener("submit", (event) => {
    const form = event.target, question = event.submitter?.dataset.confirm ?? form.dataset.confirm;
    if (event.defaultPrevented) return;
    if ("download" in form.dataset) {
      form.elements.csrf.value = csrf();
    } else if (form.dataset.live) {
      event.preventDefault();
      filter(form);
    } else if (form.method === "post") {
      event.preventDefault();
      if (!question || confirm(question)) send(form, event.submitter).then(() => form.closest("[data-poll]") && poll());
    }
  });

  document.addEventListener("input", ({ target: { form } }) => {
    if (form && "clear" in form.dataset) $(form.dataset.into).replaceChildren();
    if (!form?.dataset.live) return;
    clearTimeout(typing);
    typing = setTimeout(() => filter(form), 150);
  });

  document.addEventListener("toggle", ({ target }) => target.open && target.dataset.load && load(target), true);

  document.addEventListener("focusin", ({ target: { list } }) => {
    if (list?.dataset.options && !list.children.length) refresh(list, list.dataset.options, true);
  });

  document.addEventListener("click", (event) => {
    const target = event.target.closest("#theme, [data-copy], [data-set], [data-keep]");
    if (target?.id === "theme") {
      const root = document.documentElement, system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
      const next = (root.dataset.theme || system) === "dark" ? "light" : "dark";
      localStorage.theme = root.dataset.theme = next === system ? "" : next;
    } else if (target?.dataset.set) {
      // data-set is a field of the page's live form, which takes the button's value.
      const form = $("form[data-live]");
      form.elements[target.dataset.set].value = target.value;
      filter(form);
    } else if (target?.dataset.keep) {
      const url = new URL(target.href), kept = document.getElementById(target.dataset.keep);
      if (kept) url.searchParams.set(target.dataset.keep, kept.value);
      target.href = url;
    } else if (target) {
      getSelection().selectAllChildren(target.previousElementSibling);
      navigator.clipboard.writeText(target.previousElementSibling.textContent).then(() => (target.textContent = "Copied"), () => {});
    }
  });

  document.addEventListener("keydown", (event) => {
    const { key, target } = event, plain = !event.ctrlKey && !event.metaKey && !event.altKey;
    if (key === "Enter" && !event.defaultPrevented && (event.ctrlKey || event.metaKey || target.form?.dataset.live)) {
      event.preventDefault();
      target.form?.requestSubmit();
    }
    if (!plain || event.defaultPrevented || target.matches("input, textarea, select")) return;
    if (key === "/" && $("[data-search]")) {
      event.preventDefault();
      $("[data-search]").focus();
    } else if (key === "j" || key === "k") {
      const rows = all("[data-row]");
      rows[Math.max(0, rows.indexOf(target) + (key === "j" ? 1 : -1))]?.focus();
    }
  });

  // A page that the Back button brings out of the browser's memory may belong to a session that has ended.
  addEventListener("pageshow", (event) => event.persisted && location.reload());
  addEventListener("hashchange", () => $("[data-hash]") && location.reload());

  document.addEventListener("DOMContentLoaded", () => {
    skew = Date.parse($("meta[name=now]").content) - Date.now();
    $("#notice").textContent = sessionStorage.notice ?? "";
    sessionStorage.notice = "";
    all(".side [aria-current]").forEach((link) => (link.parentNode.scrollLeft = link.offsetLeft - 40));
    start(document);
    tick();
    setInterval(tick, 500);
  });

  return { request, parse, fill, start, complain };
})();
