export function openaiError(status: number, message: string, code: string | undefined): object {
  const usual = status === 429 ? 'rate_limit_exceeded' : status === 401 ? 'invalid_api_key' : null;
  const type =
    status >= 500 ? 'server_error' : status === 429 ? (code ?? 'requests') : 'invalid_request_error';
  return { error: { message, type, param: null, code: code ?? usual } };
}
