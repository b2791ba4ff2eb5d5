openapi: 3.0.3
info:
  title: hotpath login service
  description: The public routes of `hotpath serve`.
  version: "1"
  license: {name: MIT}
paths:
  /login:
    post:
      operationId: logIn
      summary: Check a password and start a session
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Credentials"}
          application/x-www-form-urlencoded:
            schema: {$ref: "#/components/schemas/Credentials"}
          multipart/form-data:
            schema: {$ref: "#/components/schemas/Credentials"}
      responses:
        "200":
          description: The password is correct
          content:
            application/json:
              schema:
                type: object
                required: [token, expires_at]
                properties:
                  token: {type: string, pattern: "^[A-Za-z0-9_-]{43}$"}
                  expires_at: {type: string, format: date-time}
        "400":
          description: A field is missing or is not UTF-8, the body cannot be parsed, or the password is longer than 4,096 bytes
          content: &error
            application/json:
              schema: {$ref: "#/components/schemas/Error"}
        "401": {$ref: "#/components/responses/Refused"}
        "408":
          description: The body arrived too slowly
          content: *error
        "413":
          description: The body is larger than 64 KiB
          content: *error
        "429":
          description: Too many logins have failed for this name or from this address
          headers:
            Retry-After: {$ref: "#/components/headers/Retry-After"}
          content: *error
        "503": {$ref: "#/components/responses/Unavailable"}
  /session:
    get:
      operationId: getSession
      summary: Get the user that a token belongs to
      security: [{token: []}]
      responses:
        "200":
          description: The session is valid
          headers:
            X-Username:
              description: The username, percent-encoded, for proxies that read only headers
              required: true
              schema: {type: string}
          content:
            application/json:
              schema:
                type: object
                required: [username]
                properties:
                  username: {type: string}
        "401": {$ref: "#/components/responses/Refused"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /logout:
    post:
      operationId: logOut
      summary: End a session
      security: [{token: []}]
      responses:
        "200": {$ref: "#/components/responses/OK"}
        "401": {$ref: "#/components/responses/Refused"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /healthz:
    get:
      operationId: checkHealth
      summary: Check that the process is running
      responses:
        "200": {$ref: "#/components/responses/OK"}
  /readyz:
    get:
      operationId: checkReadiness
      summary: Check that the database can be read and written, and that the service is not shutting down
      responses:
        "200": {$ref: "#/components/responses/OK"}
        "503": {$ref: "#/components/responses/Unavailable"}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  headers:
    Retry-After:
      description: Seconds to wait
      required: true
      schema: {type: integer, minimum: 1}
  schemas:
    Credentials:
      type: object
      required: [username, password]
      properties:
        username: {type: string, description: Spaces around it are ignored}
        password: {type: string, format: password, maxLength: 4096}
    Error:
      type: object
      required: [error]
      properties:
        error: {type: string}
  responses:
    OK:
      description: Success
      content:
        application/json:
          schema:
            type: object
            required: [status]
            properties:
              status: {type: string, enum: [ok]}
    Refused:
      description: The name or password is wrong, the user is deactivated, or the token is unknown, expired or revoked
      headers:
        WWW-Authenticate:
          required: true
          description: It has the error if a token was sent
          schema: {type: string, enum: ['Bearer realm="hotpath"', 'Bearer realm="hotpath", error="invalid_token"']}
      content: *error
    Unavailable:
      description: The service is overloaded, the database is unavailable, or the service is shutting down
      headers:
        Retry-After: {$ref: "#/components/headers/Retry-After"}
      content: *error
