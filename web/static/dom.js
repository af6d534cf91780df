// Small helpers. Strings only ever become text nodes here.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export const button = (label, onclick, className = "") =>
  element("button", { type: "button", onclick, className }, label);

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Like replaceChildren, but keeps each child that is equal to the new one in its place. */
export function patch(parent, children) {
  const old = [...parent.childNodes];
  children.forEach((child, index) => {
    if (!old[index]) parent.append(child);
    else if (!old[index].isEqualNode(child)) old[index].replaceWith(child);
  });
  for (const child of old.slice(children.length)) child.remove();
}

/** Gives a function that asks for `draw` to run once, before the next frame. */
export function eachFrame(draw) {
  let asked = false;
  return () => {
    if (asked) return;
    asked = true;
    requestAnimationFrame(() => {
      asked = false;
      draw();
    });
  };
}

/** Keeps a scroller at its end while `content` grows, unless the reader went up. Gives a function that goes back. */
export function stickToEnd(scroller, content) {
  let stuck = true;
  let top = 0;
  const follow = () => {
    if (stuck) scroller.scrollTop = scroller.scrollHeight;
    top = scroller.scrollTop;
  };
  const notice = () => {
    const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 4;
    stuck = atEnd || (stuck && scroller.scrollTop >= top);
    top = scroller.scrollTop;
  };
  scroller.addEventListener("scroll", notice, { passive: true });
  const observer = new ResizeObserver(follow);
  observer.observe(scroller);
  observer.observe(content);
  return () => {
    stuck = true;
    follow();
  };
}
