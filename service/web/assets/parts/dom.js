// Elements are only ever built here, and a child that is a string becomes a text node.

/** An attribute that is a function is a listener, as in {click}. Those that are null or false are left out. */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (isPresent(value)) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...flattened(children));
  return element;
}

/** Replaces the children, but keeps the keyboard's focus and the scrolling, so that a page can be live. */
export function fill(parent, ...children) {
  const controls = () => [...parent.querySelectorAll("a, button, [tabindex]")];
  const identity = (element) => element.ariaLabel ?? element.href ?? element.textContent;
  const states = new Map(
    controls()
      .map((each) => [identity(each), { left: each.scrollLeft, top: each.scrollTop, hadFocus: each.matches(":focus") }])
      .filter(([, { left, top, hadFocus }]) => left || top || hadFocus),
  );
  parent.replaceChildren(...flattened(children));
  for (const element of controls()) {
    const state = states.get(identity(element));
    if (state) element.scrollTo(state);
    if (state?.hadFocus) element.focus({ preventScroll: true });
  }
}

const isPresent = (value) => value !== null && value !== undefined && value !== false;
const flattened = (children) => children.flat(Infinity).filter(isPresent);
