import { render } from 'preact';
import './styles/base.css';

render(<h1>evalq</h1>, document.body);
