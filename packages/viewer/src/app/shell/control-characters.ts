import { printable } from '@evalq/core';
import { type ComponentChildren, Fragment, options } from 'preact';

/**
 * Preact makes a text node of every string, so none is ever markup. This also shows control and direction
 * characters as escapes, everywhere, so that a model's text cannot hide or reorder what is around it.
 */
export function showControlCharacters(): void {
  const escaped = (children: ComponentChildren): ComponentChildren => {
    if (Array.isArray(children)) return children.map(escaped);
    return typeof children === 'string' ? printable(children) : children;
  };
  options.vnode = ({ type, props }) => {
    if ((typeof type === 'string' || type === Fragment) && props.children)
      props.children = escaped(props.children);
  };
}
