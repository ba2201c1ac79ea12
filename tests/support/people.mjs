// People and tokens, made through the API as users make them.
import assert from 'node:assert/strict';

export const PASSWORD = 'correct horse battery';

export const codeOf = (link) => link.split('code=')[1];

/** Makes requests as a browser does: with the session cookie, and the CSRF token that came with it. */
export class Person {
  headers = {};

  constructor(server) {
    this.server = server;
  }

  async request(method, path, { headers, ...options } = {}) {
    const reply = await this.server.request(method, path, {
      token: null,
      headers: { ...this.headers, ...headers },
      ...options,
    });
    const cookie = reply.headers.get('Set-Cookie');
    if (cookie) [this.headers.Cookie] = cookie.split(';');
    if (reply.json?.csrf_token) this.headers['X-CSRF-Token'] = reply.json.csrf_token;
    return reply;
  }

  /** The JSON of a request that must succeed. */
  async call(method, path, json) {
    const reply = await this.request(method, path, { json });
    assert.ok(reply.status < 300, `${method} ${path}: ${reply.status} ${reply.text}`);
    return reply.json;
  }
}

export async function followLink(server, link) {
  const person = new Person(server);
  await person.call('POST', '/api/v1/sign-in/code', { code: codeOf(link) });
  return person;
}

/** Invites someone, who signs up with PASSWORD. */
export async function addMember(server, project, name, role) {
  const { url } = await server.post(`${project}/invitations`, { role });
  const person = new Person(server);
  await person.call('POST', '/api/v1/sign-up', { code: codeOf(url), name, password: PASSWORD });
  return person;
}

/** Gives the secret. */
export async function addToken(server, project, scopes, settings) {
  return (await server.post(`${project}/tokens`, { name: scopes.join('+'), scopes, ...settings })).secret;
}

export function assertRefused(reply, status, message) {
  assert.equal(reply.status, status, reply.text);
  assert.match(reply.json.error.message, message);
}

export function assertAccepted(reply) {
  assert.ok(reply.status < 300, `${reply.status} ${reply.text}`);
  return reply;
}
