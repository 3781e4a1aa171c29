// The part of the DOM that the page's script uses. TypeScript's own DOM library is global, and would
// let every Node module of the project name `document` unnoticed.

export interface PageEvent {
  key: string;
  target: PageElement;
  preventDefault(): void;
}

export interface PageElement {
  className: string;
  textContent: string;
  value: string;
  open: boolean;
  disabled: boolean;
  hidden: boolean;
  childElementCount: number;
  append(...children: (PageElement | string)[]): void;
  replaceChildren(...children: (PageElement | string)[]): void;
  getAttribute(name: string): string | null;
  setAttribute(name: string, value: string): void;
  addEventListener(type: string, listener: (event: PageEvent) => void): void;
  focus(): void;
  scrollIntoView(options: { block: 'nearest' }): void;
  showModal(): void;
  close(): void;
}

export interface PageDocument {
  createElement(tag: string): PageElement;
  getElementById(id: string): PageElement | null;
}

export interface Dom {
  byId(id: string): PageElement;
  /** Strings become text nodes, so nothing that a model wrote is ever parsed as markup. */
  make(tag: string, className: string, ...children: (PageElement | string | undefined)[]): PageElement;
}

export function createDom(document: PageDocument): Dom {
  return {
    byId(id) {
      const element = document.getElementById(id);
      if (!element) throw new Error(`the page has no #${id}`);
      return element;
    },
    make(tag, className, ...children) {
      const element = document.createElement(tag);
      if (className) element.className = className;
      for (const child of children) if (child) element.append(child);
      return element;
    },
  };
}
